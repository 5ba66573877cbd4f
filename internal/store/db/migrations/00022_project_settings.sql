-- +goose Up
-- The settings that an administrator has changed through the API, each as it would be written in a variable.
CREATE TABLE project_settings (
    project text NOT NULL,
    key     text NOT NULL,
    value   text NOT NULL,
    PRIMARY KEY (project, key)
);
