package program

import (
	"fmt"
	"net/netip"
	"reflect"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/edgehop/edgehop/shared/testkit"
)

func TestANetworkMayBeOneAddress(t *testing.T) {
	var flags struct{ Proxies []netip.Prefix }
	parser := kong.Must(&flags, kong.TypeMapper(reflect.TypeFor[netip.Prefix](), kong.MapperFunc(decodeNetwork)))
	testkit.Get(parser.Parse([]string{"--proxies", "10.0.0.1, ::1,10.1.0.0/16"}))(t)
	testkit.Equal(t, fmt.Sprint(flags.Proxies), "[10.0.0.1/32 ::1/128 10.1.0.0/16]")
	_, err := parser.Parse([]string{"--proxies", "proxy.example"})
	testkit.Equal(t, fmt.Sprint(err), `--proxies: "proxy.example" is not an address or a network, such as 10.0.0.1 or 10.0.0.0/8`)
}
