// Package upgrade checks that this commit opens what an earlier one stored. Run it with `make test-upgrade`.
package upgrade
