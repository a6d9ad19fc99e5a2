// Package migrations holds Awda's database schema, as numbered SQL files that are embedded in the binary.
//
// [Up] applies the files that a database lacks, in order, each in a transaction. It holds a lock while it does, so any
// number of processes may start at once. It refuses a database that a newer Awda has migrated, with [ErrNewer]. [Inspect]
// compares a database with the binary, and changes nothing. [IsCurrent] spares a start both when there is nothing to do.
//
// To change the schema, add a file with the next number, in goose's format. Never edit a file that has been released,
// since existing databases will not run it again. There are no down migrations: the way back is a backup.
//
// The upgrade test restores a database that a release left, from testdata, and migrates it. It checks that no row is
// lost and that the API gives the same answers as that release did.
package migrations
