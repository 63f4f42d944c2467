package formats

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxVariables bounds those that are remembered.
const maxVariables = 1000

var (
	// nginxStart is a line that only nginx's files have.
	nginxStart = regexp.MustCompile(`^(?:map\s+\S+\s+\$\w+\s*(?:\{|$)|(?:http|server|location\s[^{,;]+)\s*\{|rewrite\s+\S+\s+[^,]+;)`)
	// nginxEntry is a line of a file that a map includes.
	nginxEntry = regexp.MustCompile(`^(?:["']?[/~][^\s,;]*|default|[\w.-]+/[^\s,;]*)\s+[^\s;]+\s*;$|^[\w-]+\s+https?://[^\s;]+;$`)
	// pathVariable is the key of a map of paths, with or without their host.
	pathVariable = regexp.MustCompile(`^(?:\$\{?(?:host|http_host|server_name)\}?)?\$\{?(?:uri|request_uri|document_uri)\}?$`)
	// mapUse is a destination that ends in a variable, perhaps after a site.
	mapUse        = regexp.MustCompile(`^(https?://[^$]*|https?://\$(?:host|http_host|server_name))?\$\{?(\w+)\}?$`)
	nginxVariable = regexp.MustCompile(`\$[A-Za-z_{]`)
	directiveName = regexp.MustCompile(`^[a-z\d_]+$`)
)

func isNginx(head string) bool {
	lead := 0
	seen := 0
	for line := range strings.Lines(head) {
		line = withoutComment(line)
		switch {
		case nginxStart.MatchString(line):
			return true
		case line == "" || seen == sampleRows:
			continue
		case nginxEntry.MatchString(line):
			lead++
		default:
			lead--
		}
		seen++
	}
	return seen > 0 && lead >= 0
}

// nginxFile reads the entries of maps, and the rewrites and returns that are plain redirects.
type nginxFile struct {
	layout *layout
	// uses has, for each variable that is redirected to, the rule that does so. Its target is what comes before the variable.
	uses map[string]serverRule
}

// openNginx reads the file once, as a map's status is given only where the map is used.
func openNginx(t *text) (scanner, error) {
	n := &nginxFile{layout: serverRules("nginx"), uses: map[string]serverRule{}}
	mapped := map[string]bool{}
	err := eachDirective(t, func(d directive) error {
		if d.block().word(0) == "map" {
			mapped[variableOf(d.block())] = true
		}
		rule, ok := redirectOf(d)
		match := mapUse.FindStringSubmatch(rule.target)
		if ok && match != nil {
			rule.target = match[1]
			if strings.Contains(rule.target, "$") {
				rule.target = ""
			}
			n.uses[match[2]] = rule
		}
		if len(mapped)+len(n.uses) > maxVariables {
			return invalid("the file has over %d maps and variables, which is the limit: import the map of redirects by itself", maxVariables)
		}
		return nil
	})
	maps.DeleteFunc(n.uses, func(variable string, _ serverRule) bool { return !mapped[variable] })
	return n.scan, err
}

// variableOf returns the name of the one that a map sets.
func variableOf(block directive) string { return strings.TrimPrefix(block.word(2), "$") }

// redirectOf reads a directive that sends a visit elsewhere. A proxy has the status 200.
func redirectOf(d directive) (rule serverRule, ok bool) {
	switch d.word(0) {
	case "return":
		rule = serverRule{status: d.word(1), target: d.word(2)}
		if len(d.words) == 2 && statusOf(rule.status) == 0 {
			rule = serverRule{status: "302", target: d.word(1)}
		}
		ok = isRedirectStatus(rule.status)
	case "rewrite":
		target, dropsQuery := strings.CutSuffix(d.word(2), "?")
		rule = serverRule{source: d.word(1), isRegex: true, target: target, status: "302", forwardsQuery: !dropsQuery}
		if d.word(3) == "permanent" {
			rule.status = "301"
		}
		ok = isAmong(d.word(3), "permanent redirect") || isURL(target)
	case "proxy_pass":
		rule = serverRule{status: "200", target: d.word(1)}
		ok = true
	}
	return rule.withQuery(), ok
}

// withQuery reads the variables that pass the visit's query on.
func (s serverRule) withQuery() serverRule {
	for _, suffix := range []string{"$is_args$args", "$is_args$query_string", "?$args", "?$query_string"} {
		target, found := strings.CutSuffix(s.target, suffix)
		if found {
			s.target = target
			s.forwardsQuery = true
		}
	}
	return s
}

// matching takes a key that may be a regular expression.
func (s serverRule) matching(key string) serverRule {
	s.source, s.isRegex = strings.CutPrefix(key, "~")
	if s.isRegex {
		s.source = strings.TrimPrefix(s.source, "*")
	}
	return s
}

func (n *nginxFile) scan(t *text, notes *Notes, visit func(*record) error) error {
	return eachDirective(t, func(d directive) error {
		var r *record
		switch {
		case d.word(0) == "include":
			notes.addGap(d.line, "Files that this one includes are not read: import each that has redirects")
		case d.block().word(0) == "map":
			r = n.mapEntry(d, notes)
		case len(d.within) == 0 && (!directiveName.MatchString(d.word(0)) || d.word(0) == "default" || len(d.words) == 2 && isURL(d.word(1))):
			r = n.entry(d, serverRule{}, notes)
		default:
			r = n.redirect(d, notes)
		}
		if r == nil {
			return nil
		}
		if r.fault == "" && nginxVariable.MatchString(r.get(fieldDestination)) {
			r.fault = "the destination has a variable of nginx's in it, whose value is not known here"
		}
		return visit(r)
	})
}

func (n *nginxFile) mapEntry(d directive, notes *Notes) *record {
	use, used := n.uses[variableOf(d.block())]
	if !pathVariable.MatchString(d.block().word(1)) || !used && len(n.uses) > 0 {
		notes.addGap(d.line, "Entries of maps that do not go from a path to a redirect are passed over")
		return nil
	}
	return n.entry(d, use, notes)
}

// entry returns nil for one that is no redirect.
func (n *nginxFile) entry(d directive, use serverRule, notes *Notes) *record {
	rule := use.matching(d.word(0))
	rule.target += d.word(1)
	r := rule.withQuery().record(n.layout, d.line)
	switch {
	case len(d.words) == 1 && isAmong(d.word(0), "hostnames volatile"):
		return nil
	case len(d.words) != 2 || !d.ended || strings.Contains(d.word(0)+d.word(1), "\n"):
		r.fault = "the entry is not a source, a destination and a semicolon" + takesIn(d.line, d.until)
	case d.word(1) == "" || d.word(1) == "0":
		return nil
	case d.word(0) == "default":
		notes.Add(d.line, "A map's default is not imported: it is the domain's redirect for unknown codes, which an admin can set")
		return nil
	case use.status == "":
		r.changes = append(r.changes, "The file does not show how its map is used, so links have the status 301, and do not forward the query")
	}
	return r
}

// redirect returns nil for a directive that is none, or that is the use of a map.
func (n *nginxFile) redirect(d directive, notes *Notes) *record {
	rule, ok := redirectOf(d)
	if !ok || d.word(0) == "proxy_pass" {
		return nil
	}
	if match := mapUse.FindStringSubmatch(rule.target); match != nil && n.uses[match[2]].status != "" {
		return nil
	}
	if d.word(0) == "return" || rule.source == "^" {
		at := slices.IndexFunc(d.within, func(block directive) bool { return block.word(0) == "location" })
		if at < 0 {
			notes.Add(d.line, "Redirects of a whole site are passed over")
			return nil
		}
		rule = rule.in(d.within[at])
	}
	r := rule.record(n.layout, d.line)
	switch {
	case !d.ended || len(d.words) > 4 || d.word(0) == "return" && len(d.words) > 3:
		r.fault = "the directive lacks its semicolon" + takesIn(d.line, d.until)
	case d.block().word(0) == "if" || len(d.within) > 1 && d.within[len(d.within)-2].word(0) == "location":
		r.fault = "the redirect is within a condition, and is not imported as one that holds for everyone"
	}
	return r
}

// in gives a rule the source of a location, which is a prefix unless it has = or ~.
func (s serverRule) in(location directive) serverRule {
	key := strings.Join(location.words[1:], "")
	if path, exact := strings.CutPrefix(key, "="); exact {
		return s.matching(path)
	}
	if strings.HasPrefix(key, "~") {
		return s.matching(key)
	}
	return s.matching(strings.TrimSuffix(strings.TrimPrefix(key, "^~"), "/") + "/*")
}
