// Package realagent runs the real coding agents, installed from npm, against a mock model. It is built only with the
// eval tag. An agent gets a scratch home and none of this machine's environment, so it finds no log-in.
package realagent
