// Package clicks is the folder of what becomes of a click: inbox takes it from a PoP, stats folds
// it into the sums of package rollup, archive writes it to a file, and reports answers questions from both.
//
// Any package may use rollup and listing, and whatever shows counts may use stats and reports. Only this folder and
// the wiring use inbox. Backups also use archive.
package clicks
