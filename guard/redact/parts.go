package redact

import (
	"slices"

	"github.com/architect-sdk/architect/tool"
)

// MaskParts masks the text of a message or a tool's result, and reports whether it held a secret.
// It changes a copy. A model's reasoning stays as it is, because providers check its signature.
func (m *Masker) MaskParts(parts []tool.Part) (masked []tool.Part, changed bool) {
	if m.Empty() {
		return parts, false
	}
	for i, part := range parts {
		part.Text = m.Mask(part.Text)
		if part.Result != nil {
			if inner, changed := m.MaskParts(part.Result.Parts); changed {
				result := *part.Result
				result.Parts, part.Result = inner, &result
			}
		}
		if part.Text != parts[i].Text || part.Result != parts[i].Result {
			if !changed {
				parts, changed = slices.Clone(parts), true
			}
			parts[i] = part
		}
	}
	return parts, changed
}
