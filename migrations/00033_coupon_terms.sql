-- +goose Up

-- What limits the coupon, such as a minimum spend. Null for one that was made before coupons had terms.
ALTER TABLE coupons ADD terms jsonb;
