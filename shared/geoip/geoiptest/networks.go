package geoiptest

import (
	"encoding/binary"
	"net/netip"
)

// At is a record in MaxMind's layout, with coordinates.
func At(country string, latitude, longitude float64) Fields {
	return Fields{"country": Map(Fields{"iso_code": Text(country)}), "location": Map(Fields{"latitude": Number(latitude), "longitude": Number(longitude)})}
}

// Networks returns an IPv4 and IPv6 file with a record for each network, such as "10.1.0.0/16". None may hold another.
func Networks(records map[string]Fields) []byte {
	// A branch is 0 if it leads nowhere, a node's index, or below 0 for a record's offset.
	nodes := make([][2]int, 1)
	var data []byte
	for text, record := range records {
		network := netip.MustParsePrefix(text)
		address := network.Addr().As16()
		bits := network.Bits()
		if network.Addr().Is4() {
			clear(address[:12])
			bits += 96
		}
		node := 0
		for i := range bits {
			side := address[i/8] >> (7 - i%8) & 1
			if i == bits-1 {
				nodes[node][side] = -1 - len(data)
			} else if nodes[node][side] == 0 {
				nodes[node][side] = len(nodes)
				nodes = append(nodes, [2]int{})
			}
			node = nodes[node][side]
		}
		data = append(data, Map(record)...)
	}
	const separator = 16
	var file []byte
	for _, node := range nodes {
		for _, branch := range node {
			if branch == 0 {
				branch = len(nodes)
			} else if branch < 0 {
				branch = len(nodes) + separator - 1 - branch
			}
			file = binary.BigEndian.AppendUint32(file, uint32(branch))
		}
	}
	metadata := Map(Fields{
		"node_count": Value(binary.BigEndian.AppendUint32([]byte{0xc4}, uint32(len(nodes)))), "record_size": "\xa1\x20",
		"ip_version": "\xa1\x06", "binary_format_major_version": "\xa1\x02", "database_type": Text("Tiny"),
	})
	file = append(file, make([]byte, separator)...)
	return append(append(file, data...), "\xab\xcd\xefMaxMind.com"+metadata...)
}
