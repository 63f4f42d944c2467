package poplink

import "strings"

// Card is what a chat or a social network shows for a link. Each field is one line, and may be empty.
type Card struct{ Title, Description, Image string }

// Bytes is for Record.Card. It is nil for an empty card.
func (c Card) Bytes() []byte {
	if c == (Card{}) {
		return nil
	}
	return []byte(c.Title + "\n" + c.Description + "\n" + c.Image)
}

// ReadCard is the inverse of Bytes.
func ReadCard(data []byte) Card {
	title, rest, _ := strings.Cut(string(data), "\n")
	description, image, _ := strings.Cut(rest, "\n")
	return Card{Title: title, Description: description, Image: image}
}
