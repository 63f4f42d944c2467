package wire

// Level says which features a PoP can serve. Each level has all those below it.
type Level uint8

// The levels.
const (
	// FirstLevel is that of the first release, which does not send one.
	FirstLevel Level = iota
	// TemplatesLevel adds templates, app links, preview cards, and domains' files, brands and redirect options.
	TemplatesLevel
)

// OwnLevel is this release's.
const OwnLevel = TemplatesLevel
