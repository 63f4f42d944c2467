// Package backup copies an installation to a stream while it serves, and from one into an empty store.
// Beside the archive of clicks it knows only the store's interfaces, so a backup of any engine restores on any other.
//
// The API, the command line and recovery/restore use it. It uses no use case.
package backup
