// Package judge has only tests. They ask DuckDB what reports on the archive's files should say.
// "make test-archive" runs them.
package judge
