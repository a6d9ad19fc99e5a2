-- +goose Up

-- Reports used to interpret Salla's words each time that they read an order. The adapter now does so when the order
-- arrives, and the workflow stores the result.
ALTER TABLE orders
    ADD progress text,   -- what the status means; null if the status is
    ADD prepaid boolean, -- whether the payment method takes the money at checkout; null if the method is
    ADD standing text NOT NULL DEFAULT 'payment_not_shown';

UPDATE orders SET (progress, prepaid, standing) = (
    SELECT *, CASE
        WHEN progress IN ('cancelled', 'refunded') THEN progress
        WHEN progress = 'unpaid' OR pending_payment THEN 'awaiting_payment'
        WHEN progress = 'delivered' OR progress = 'accepted' AND prepaid THEN 'paid'
        ELSE 'payment_not_shown' END
    FROM (SELECT
        CASE
            WHEN status = 'canceled' THEN 'cancelled'
            WHEN status IN ('restored', 'restoring') THEN 'refunded'
            WHEN status = 'payment_pending' THEN 'unpaid'
            WHEN status = 'delivered' THEN 'delivered'
            WHEN status IN ('under_review', 'in_progress', 'completed', 'delivering', 'shipped') THEN 'accepted'
            WHEN status IS NOT NULL THEN 'placed' END AS progress,
        payment_method IN (
            'mada', 'credit_card', 'apple_pay', 'google_pay', 'stc_pay', 'paypal', 'knet', 'tabby_installment', 'tamara_installment'
        ) AS prepaid) meaning);
