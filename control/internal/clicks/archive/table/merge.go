package table

import (
	"context"
	"slices"
)

// input is a file that is being merged, and its next row.
type input struct {
	file *File
	// order breaks ties, so that one file gives all its rows that Compare finds equal before another gives any.
	order int
	group *Group
	next  int // of the groups
	at    int64
	row   Row
}

// advance reports whether there was another row.
func (in *input) advance() (bool, error) {
	for in.group == nil || in.at == in.group.Rows {
		in.close()
		if in.next == in.file.Groups() {
			return false, nil
		}
		in.group = in.file.Group(in.next)
		in.next++
		in.at = 0
	}
	in.group.Read(in.at, &in.row)
	in.at++
	return true, in.group.Err()
}

func (in *input) close() {
	if in.group != nil {
		in.group.Close()
		in.group = nil
	}
}

func compareInputs(a, b *input) int {
	if order := Compare(&a.row, &b.row); order != 0 {
		return order
	}
	return a.order - b.order
}

// Merge writes the union of some files of one day. A batch that is in several of them is written once.
func Merge(ctx context.Context, w *Writer, files []*File) (err error) {
	defer Recover(&err)
	var inputs []*input
	for i, file := range files {
		in := &input{file: file, order: i}
		defer in.close()
		more, err := in.advance()
		if err != nil {
			return err
		}
		if more {
			inputs = append(inputs, in)
		}
	}
	slices.SortFunc(inputs, compareInputs)
	var last Row
	var lastFrom *input
	for n := 0; len(inputs) > 0; n++ {
		if n%PageRows == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		in := inputs[0]
		if lastFrom == nil || lastFrom == in || Compare(&last, &in.row) != 0 {
			if err := w.Write(&in.row); err != nil {
				return err
			}
			last = in.row
			lastFrom = in
		}
		more, err := in.advance()
		if err != nil {
			return err
		}
		if !more {
			inputs = inputs[1:]
			continue
		}
		place, _ := slices.BinarySearchFunc(inputs[1:], in, compareInputs)
		copy(inputs, inputs[1:place+1])
		inputs[place] = in
	}
	return nil
}
