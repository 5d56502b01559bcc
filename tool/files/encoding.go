package files

import "unicode/utf8"

// mixesEncodings reports whether a change puts UTF-8 characters into a file that has another encoding,
// such as Shift_JIS or Windows-1252. Programs that read the file would show them garbled.
func mixesEncodings(before, after string) bool {
	if utf8.ValidString(before) {
		return false
	}
	had, invalid := countNonASCII(before)
	valid := 0
	for _, n := range had {
		valid += n
	}
	if valid > 4*invalid { // UTF-8 with a stray byte. In other encodings only a few sequences are valid, by chance
		return false
	}
	has, _ := countNonASCII(after)
	for r, n := range has {
		if n > had[r] {
			return true
		}
	}
	return false
}

// countNonASCII counts each UTF-8 character outside ASCII, and the bytes that belong to none.
func countNonASCII(text string) (characters map[rune]int, invalid int) {
	characters = map[rune]int{}
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if size > 1 {
			characters[r]++
		} else if r == utf8.RuneError {
			invalid++
		}
		text = text[size:]
	}
	return characters, invalid
}
