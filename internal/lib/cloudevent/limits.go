package cloudevent

// MaxIDBytes bounds every identifier that a client chooses: an event's id and source, and the id of a session,
// user or agent. One limit serves events and requests alike, and keeps ids within what a Postgres index holds.
const MaxIDBytes = 512
