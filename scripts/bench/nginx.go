package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// nginxConfig is one worker, with no master beside it, and nothing turned on
// that the job does not need.
const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
events { worker_connections 4096; }
http {
    access_log %s;
    server_tokens off;
    keepalive_requests 1000000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    map_hash_max_size 4194304;
    map_hash_bucket_size 256;
    map $uri $destination {
%s    }
    server {
        listen %s backlog=4096;
        %s
        add_header Cache-Control no-store;
        if ($destination) { return 302 $destination; }
        return 404;
    }
}
`

const bufferedLog = "access.log combined buffer=64k"

// server is something that answers redirects.
type server struct {
	*process
	name, address string
	// fixedLocation, if not empty, is where it sends every visitor.
	fixedLocation string
}

// caseDistinct returns the numbers of the links that nginx can serve. Its map
// ignores case, which merges about ten pairs in a million codes.
func (b *bench) caseDistinct() (links []int) {
	seen := make(map[string]bool, len(b.codes))
	for i, code := range b.codes {
		if folded := strings.ToLower(code); !seen[folded] {
			seen[folded] = true
			links = append(links, i)
		}
	}
	return links
}

// startNginx returns once it redirects, and says how long that took.
func (b *bench) startNginx(ctx context.Context, sys *system, name, accessLog string, directives ...string) (*server, time.Duration) {
	s := &server{name: name}
	dir := must(os.MkdirTemp(sys.dir, "nginx"))
	freeAddresses(&s.address)
	var entries strings.Builder
	for _, i := range b.caseDistinct() {
		fmt.Fprintf(&entries, "/%s %s;\n", b.codes[i], destination(i))
	}
	config := filepath.Join(dir, "nginx.conf")
	check(os.WriteFile(config, fmt.Appendf(nil, nginxConfig, accessLog, entries.String(), s.address, strings.Join(directives, "\n")), 0o600))
	began := time.Now()
	s.process = sys.spawn(ctx, serverCore, "nginx", "-p", dir, "-e", "stderr", "-c", config)
	s.await(ctx, func() { b.checkRedirect(ctx, s.address, 0) })
	return s, time.Since(began)
}
