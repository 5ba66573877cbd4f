// Package architecture holds only tests: of who may import what, of who may write each table, and of what must be
// true of all the source and docs. Each group under internal says in its README what belongs there.
package architecture
