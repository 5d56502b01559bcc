// Package repotest holds tests of the repository as a whole: its layout, its exported API and its manual.
package repotest
