package sandbox

// maxLocals is for all of a module's functions together. The built-in module has under a hundredth of it.
const maxLocals = 1 << 24

// sizesFit reports whether a module has all that its counts and lengths claim. wazero
// reserves memory by them before it reads on, so one damaged byte could cost gigabytes.
// Custom sections are not looked at, as metering drops them.
func sizesFit(module []byte) bool {
	in, locals := &reader{data: module}, uint64(0)
	for in.take(headerSize); len(in.data) > 0; {
		id, section := in.byte(), in.part()
		if id == customSection || id == startSection || id == dataCountSection {
			continue
		}
		for n := section.count(); n > 0 && !section.failed; n-- {
			switch id {
			case typeSection:
				if !section.skip(functionType) {
					return false
				}
				section.part()
				section.part()
			case exportSection:
				section.part()
				section.numbers(2)
			case elementSection:
				section.elements()
			case codeSection:
				locals += section.part().locals()
			case dataSection:
				section.placement(section.number())
				section.part()
			}
		}
		if section.failed || locals > maxLocals {
			return false
		}
	}
	return !in.failed
}

// count reads the length of a list, each of whose items takes a byte at least.
func (r *reader) count() uint64 {
	n := r.number()
	if n > uint64(len(r.data)) {
		r.fail()
	}
	return n
}

// The flags that a segment of elements or data begins with.
const passive, indexed, ofExpressions = 1, 2, 4

// placement passes over where a segment goes.
func (r *reader) placement(flags uint64) {
	if flags&passive == 0 {
		if flags&indexed != 0 {
			r.number()
		}
		r.expression()
	}
}

func (r *reader) elements() {
	const functions, funcref, externref = 0, 0x70, 0x6f
	flags := r.number()
	if r.placement(flags); flags&(passive|indexed) != 0 && !r.skip(functions) && !r.skip(funcref) && !r.skip(externref) {
		r.fail()
	}
	for n := r.count(); n > 0 && !r.failed; n-- {
		if flags&ofExpressions != 0 {
			r.expression()
		} else {
			r.number()
		}
	}
}

func (r *reader) expression() {
	for !r.failed && !r.skip(opEnd) {
		r.instruction()
	}
}
