// Package faults checks Cairn's guarantees while its processes are killed, paused and cut off. Run it with `make faults`.
//
// It runs the commands of docker-compose.yml's cluster profile as local processes, with two replicas of each service.
package faults
