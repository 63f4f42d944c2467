package domains

import (
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/wire"
)

type fileKey struct {
	host string
	name wire.DomainFileName
}

// UseFiles takes the file of wire.AssetDomainFiles.
func (s *Set) UseFiles(path string) error {
	all, err := wire.ReadAsset[wire.DomainFiles](path)
	if err != nil {
		return err
	}
	files := map[fileKey]*wire.DomainFile{}
	for i := range all.List {
		file := &all.List[i]
		for _, host := range file.Hosts {
			files[fileKey{host, file.Name}] = file
		}
	}
	s.files.Store(&files)
	return nil
}

// File returns the file of a Host header, or nil if it has none. An alias has those of its domain,
// unless it has its own. known is false while the PoP cannot tell.
func (s *Set) File(host []byte, name wire.DomainFileName) (file *wire.DomainFile, known bool) {
	table := s.Current()
	files := s.files.Load()
	if !table.Loaded() || files == nil {
		return nil, table.Loaded() && !table.hasFiles
	}
	var buffer [poplink.MaxDomain]byte
	if own := (*files)[fileKey{string(hostName(&buffer, host)), name}]; own != nil {
		return own, true
	}
	return (*files)[fileKey{table.Find(host).name, name}], true
}

// Brand is how a domain's pages look. The zero Brand is the plain look.
type Brand struct {
	// Color is "#rrggbb", or empty.
	Name, Color         string
	HasLogo, HasFavicon bool
}

// Brand returns that of a Host header.
func (s *Set) Brand(host []byte) Brand {
	domain := s.Current().Find(host)
	logo, _ := s.File(host, wire.Logo)
	favicon, _ := s.File(host, wire.Favicon)
	return Brand{Name: domain.brandName, Color: domain.brandColor, HasLogo: logo != nil, HasFavicon: favicon != nil}
}
