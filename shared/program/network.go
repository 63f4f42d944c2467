package program

import (
	"fmt"
	"net/netip"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"
)

// decodeNetwork reads a flag that is a network, of which one address is the smallest.
func decodeNetwork(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("network", &text); err != nil {
		return err
	}
	text = strings.TrimSpace(text)
	if address, err := netip.ParseAddr(text); err == nil {
		text = fmt.Sprintf("%s/%d", address, address.BitLen())
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		return fmt.Errorf("%.60q is not an address or a network, such as 10.0.0.1 or 10.0.0.0/8", text)
	}
	target.Set(reflect.ValueOf(network))
	return nil
}
