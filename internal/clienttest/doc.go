// Package clienttest runs other people's clients against the built command. Start it with .ci/clients.
// It is a module of its own, as those clients are large.
package clienttest
