package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// caddyConfig has one fixed redirect, and no log. Caddy's map tries its entries one by
// one, so a million links would measure only that.
const caddyConfig = `{
	admin off
	auto_https off
	persist_config off
	log {
		level ERROR
	}
}
:%s {
	bind 127.0.0.1
	%s
	header Cache-Control no-store
	redir %s 302
}
`

// startCaddy serves HTTPS with a certificate's files, and plain HTTP if they are empty.
func startCaddy(ctx context.Context, sys *system, cert, key string) *server {
	s := &server{name: "Caddy", fixedLocation: destination(0)}
	freeAddresses(&s.address)
	_, port, err := net.SplitHostPort(s.address)
	check(err)
	secure := ""
	if cert != "" {
		secure = fmt.Sprintf("tls %s %s", cert, key)
	}
	dir := must(os.MkdirTemp(sys.dir, "caddy"))
	config := filepath.Join(dir, "Caddyfile")
	check(os.WriteFile(config, fmt.Appendf(nil, caddyConfig, port, secure, s.fixedLocation), 0o600))
	s.process = sys.spawn(ctx, serverCore, "env", "XDG_DATA_HOME="+dir, "XDG_CONFIG_HOME="+dir, "caddy", "run", "--config", config)
	s.await(ctx, func() { check(must(new(net.Dialer).DialContext(ctx, "tcp", s.address)).Close()) })
	return s
}
