-- +goose Up
-- What the optional language model used, by UTC day.
CREATE TABLE llm_spend (
    day           date NOT NULL,
    project       text NOT NULL,
    model         text NOT NULL,
    calls         bigint NOT NULL,
    input_tokens  bigint NOT NULL,
    output_tokens bigint NOT NULL,
    PRIMARY KEY (day, project, model)
);
