package abi

import (
	"bytes"
	"encoding/binary"
)

// Behaviour is what a link does beyond going to its destination. A link that does
// nothing more has no bytes of it. Its layout, where a string is a u32 length and
// so many bytes, is:
//
//	u32     flags: 1 is ForwardQuery, 2 ForwardPath, 4 Template
//	u32     MaxAge
//	string  Fallback
//	        rules, to the end
type Behaviour struct {
	ForwardQuery, ForwardPath bool
	// Template has placeholders in the destinations filled. Only the built-in module is given it.
	Template bool
	MaxAge   uint32 // seconds; 0 is the status's default
	Fallback []byte // the destination once the link has expired
	Rules    Rules
}

// Rule sends the visits that meet all its conditions to one of its targets. A
// condition that is zero or empty is always met. Its layout is:
//
//	u32     Devices
//	i64     From
//	i64     Until
//	string  Countries
//	string  Languages
//	string  Query
//	string  Targets
type Rule struct {
	Devices     Traits // any of these
	From, Until int64  // Unix milliseconds
	Countries   []byte // two capital letters each
	Languages   []byte // lower-case tags, each followed by a comma
	Query       Params // all of these
	Targets     Targets
}

// Rules are encoded rules, one after another.
type Rules []byte

// Params are query parameters, decoded: for each, its name as a string and its
// value as a string. The value "*" stands for any.
type Params []byte

// Targets are destinations: for each, a u32 weight and a string.
type Targets []byte

const (
	forwardQuery = 1
	forwardPath  = 2
	template     = 4
)

// The readers give zeros past the end, so that bytes which are cut short end a loop and never panic.

func readU32(b []byte) (uint32, []byte) {
	if len(b) < 4 {
		return 0, nil
	}
	return u32(b), b[4:]
}

func readString(b []byte) (text, rest []byte) {
	if len(b) >= 4 {
		if end := 4 + uint64(u32(b)); end <= uint64(len(b)) {
			return b[4:end], b[end:]
		}
	}
	return nil, nil
}

func appendString(b, text []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(b, uint32(len(text))), text...)
}

// ReadBehaviour reads Request.Behaviour. The result points into it.
func ReadBehaviour(data []byte) (b Behaviour) {
	flags, data := readU32(data)
	b.ForwardQuery = flags&forwardQuery != 0
	b.ForwardPath = flags&forwardPath != 0
	b.Template = flags&template != 0
	b.MaxAge, data = readU32(data)
	b.Fallback, b.Rules = readString(data)
	return b
}

// Bytes is the inverse of ReadBehaviour.
func (b *Behaviour) Bytes() []byte {
	var flags uint32
	if b.ForwardQuery {
		flags |= forwardQuery
	}
	if b.ForwardPath {
		flags |= forwardPath
	}
	if b.Template {
		flags |= template
	}
	data := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, flags), b.MaxAge)
	data = append(appendString(data, b.Fallback), b.Rules...)
	if len(bytes.Trim(data, "\x00")) == 0 {
		return nil
	}
	return data
}

// Next reads the first rule into r, and returns the rest.
func (rules Rules) Next(r *Rule) Rules {
	const numbers = 20
	if len(rules) < numbers {
		*r = Rule{}
		return nil
	}
	r.Devices = Traits(u32(rules))
	r.From = int64(u64(rules[4:12]))
	r.Until = int64(u64(rules[12:numbers]))
	rest := rules[numbers:]
	r.Countries, rest = readString(rest)
	r.Languages, rest = readString(rest)
	r.Query, rest = readString(rest)
	r.Targets, rest = readString(rest)
	return rest
}

// Append adds a rule.
func (rules Rules) Append(r *Rule) Rules {
	rules = binary.LittleEndian.AppendUint32(rules, uint32(r.Devices))
	rules = binary.LittleEndian.AppendUint64(rules, uint64(r.From))
	rules = binary.LittleEndian.AppendUint64(rules, uint64(r.Until))
	return appendString(appendString(appendString(appendString(rules, r.Countries), r.Languages), r.Query), r.Targets)
}

// Next returns the first parameter, and the rest.
func (p Params) Next() (name, value []byte, rest Params) {
	name, rest = readString(p)
	value, rest = readString(rest)
	return name, value, rest
}

// Append adds a parameter.
func (p Params) Append(name, value []byte) Params { return appendString(appendString(p, name), value) }

// Next returns the first target, and the rest.
func (t Targets) Next() (weight uint32, destination []byte, rest Targets) {
	weight, rest = readU32(t)
	destination, rest = readString(rest)
	return weight, destination, rest
}

// Append adds a target.
func (t Targets) Append(weight uint32, destination []byte) Targets {
	return appendString(binary.LittleEndian.AppendUint32(t, weight), destination)
}

// Chosen returns the destination that a decision's Rule and Target name, or nil
// for the link's own.
func (b *Behaviour) Chosen(d *Decision) (destination []byte) {
	if d.Rule == FallbackRule {
		return b.Fallback
	}
	var rule Rule
	for rules, n := b.Rules, d.Rule; n > 0; n-- {
		rules = rules.Next(&rule)
	}
	for targets, n := rule.Targets, int(d.Target); n >= 0; n-- {
		_, destination, targets = targets.Next()
	}
	return destination
}
