-- +goose Up

-- Every load of a store calls these two. PostgreSQL cannot inline an SQL function that has a subquery, and before
-- version 18 it then plans the body again for each statement. In PL/pgSQL the plan lasts as long as the connection.

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION attested(store text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT sealed_statement FROM attestations WHERE store_id = store ORDER BY id DESC LIMIT 1) IS NOT NULL;
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION hold(store stores) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN (SELECT paused FROM fleet) THEN 'host' WHEN store.plan_lapsed THEN 'plan' ELSE '' END;
END
$$;
-- +goose StatementEnd
