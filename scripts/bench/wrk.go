package main

import (
	"bytes"
	"context"
	_ "embed" // for the script
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

//go:embed wrk.lua
var script []byte

// load is one run of wrk. The script explains mode and its arguments.
type load struct {
	on          cores
	address     string
	connections int
	duration    time.Duration
	mode        string
	args        []string
}

type outcome struct {
	Requests, Errors float64
	Seconds          float64
	P99              float64 // milliseconds
	cpuSeconds       float64 // the server's, if they were measured
}

func (o outcome) perSecond() float64 { return o.Requests / o.Seconds }

func (o outcome) perCPUSecond() float64 { return o.Requests / o.cpuSeconds }

// wrk fails if any request does.
func (s *system) wrk(ctx context.Context, l load) (o outcome) {
	path := filepath.Join(s.dir, "wrk.lua")
	check(os.WriteFile(path, script, 0o600))
	cmd := l.on.command(ctx, append([]string{
		"wrk", "-t1", "-c", strconv.Itoa(l.connections), "-d", strconv.Itoa(int(l.duration.Seconds())),
		"-s", path, "http://" + l.address, "--", l.mode,
	}, l.args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		failf("run wrk: %w", err)
	}
	if err := json.Unmarshal(out[max(bytes.LastIndexByte(out, '{'), 0):], &o); err != nil || o.Errors > 0 || o.Requests == 0 {
		failf("requests failed:\n%s", out)
	}
	return o
}

// writeKeys writes the file of codes that a run visits, in order.
func (s *system) writeKeys(codes []string) string {
	path := filepath.Join(s.dir, "keys")
	check(os.WriteFile(path, []byte(strings.Join(codes, "\n")), 0o600))
	return path
}

// chromeHeaders are those of a click in Chrome.
const chromeHeaders = "Host: go.example.com\r\n" +
	"sec-ch-ua: \"Chromium\";v=\"140\", \"Not=A?Brand\";v=\"24\", \"Google Chrome\";v=\"140\"\r\n" +
	"sec-ch-ua-mobile: ?0\r\n" +
	"sec-ch-ua-platform: \"Windows\"\r\n" +
	"Upgrade-Insecure-Requests: 1\r\n" +
	"User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36\r\n" +
	"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8\r\n" +
	"Sec-Fetch-Site: cross-site\r\n" +
	"Sec-Fetch-Mode: navigate\r\n" +
	"Sec-Fetch-User: ?1\r\n" +
	"Sec-Fetch-Dest: document\r\n" +
	"Referer: https://news.example.org/\r\n" +
	"Accept-Encoding: gzip, deflate, br, zstd\r\n" +
	"Accept-Language: en-US,en;q=0.9\r\n"

// appendVisit adds a request for a code. Each of the headers in more ends its own line.
func appendVisit(to []byte, code, more string) []byte {
	for _, part := range [...]string{"GET /", code, " HTTP/1.1\r\nConnection: keep-alive\r\n", chromeHeaders, more, "\r\n"} {
		to = append(to, part...)
	}
	return to
}
