// Package e2e tests the whole product: a server with every service, and the real binary.
// The tests share one package because linking the server is the slow part.
package e2e
