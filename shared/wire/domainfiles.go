package wire

// DomainFileName says what one of a domain's files is for.
type DomainFileName string

// The files that a domain can have.
const (
	AppleAppSiteAssociation DomainFileName = "apple-app-site-association"
	AssetLinks              DomainFileName = "assetlinks.json"
	SecurityTxt             DomainFileName = "security.txt"
	RobotsTxt               DomainFileName = "robots.txt"
	Favicon                 DomainFileName = "favicon.ico"
	// Logo is shown on the pages that visitors see.
	Logo DomainFileName = "logo"
)

// DomainFileNames lists them all.
func DomainFileNames() []DomainFileName {
	return []DomainFileName{AppleAppSiteAssociation, AssetLinks, SecurityTxt, RobotsTxt, Favicon, Logo}
}

// Path is where PoPs serve the file, without the leading slash. No link can have such a path.
func (n DomainFileName) Path() string {
	switch n {
	case RobotsTxt, Favicon:
		return string(n)
	case Logo:
		return "-/" + string(n)
	default:
		return ".well-known/" + string(n)
	}
}

// DomainFiles is the file of AssetDomainFiles.
type DomainFiles struct {
	List []DomainFile `cbor:"1,keyasint"`
}

// DomainFile is a file that PoPs serve as it is.
type DomainFile struct {
	// Hosts has the Name of the Domain that it belongs to. A file of an alias has each form of that host.
	Hosts     []string       `cbor:"1,keyasint"`
	Name      DomainFileName `cbor:"2,keyasint"`
	MediaType string         `cbor:"3,keyasint"`
	Data      []byte         `cbor:"4,keyasint"`
}
