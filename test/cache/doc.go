// Package cache tests the provider cache from outside: the built programs, the real CLIs and a local
// registry. Where it can, a test runs the same init without tfgate, and compares.
package cache
