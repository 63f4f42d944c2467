package store

// ApplyTurns has, for each set that a file is being applied to, a random token of the apply that may change it.
var ApplyTurns = Collection[string]{Kind: Transient + "apply-turn"}
