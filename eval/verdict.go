package eval

import (
	"encoding/json"
	"strings"
)

// readVerdict finds the verdict in a reply, whatever prose or fences are around it. Of several, the least favourable counts,
// as a judge may quote or imagine a pass.
func readVerdict(reply string) (worst Verdict, err error) {
	err, rest := errUnreadable, reply
	for range mostObjects {
		at := strings.IndexByte(rest, '{')
		if at < 0 {
			return worst, err
		}
		var read struct {
			Completed  json.RawMessage
			Confidence *float64
			Issues     findings
			Suggestion findings
		}
		decoder := json.NewDecoder(strings.NewReader(rest[at:]))
		decodeErr := decoder.Decode(&read)
		rest = rest[at+max(1, int(decoder.InputOffset())):]
		if read.Completed == nil {
			continue
		}
		completed := string(read.Completed) == "true"
		if decodeErr != nil || !completed && string(read.Completed) != "false" || read.Confidence == nil || *read.Confidence < 0 || *read.Confidence > 1 {
			return Verdict{}, errUnreadable
		}
		if err != nil || worst.Completed && (!completed || *read.Confidence < worst.Confidence) {
			worst, err = Verdict{completed, *read.Confidence, read.Issues, strings.Join(read.Suggestion, " ")}, nil
		}
	}
	return Verdict{}, errUnreadable
}

const mostObjects = 200

// findings is a list of remarks, which models also write as one string or as objects.
type findings []string

func (f *findings) UnmarshalJSON(data []byte) error {
	var items []json.RawMessage
	if json.Unmarshal(data, &items) != nil {
		items = []json.RawMessage{data}
	}
	for _, item := range items {
		remark := string(item)
		if _ = json.Unmarshal(item, &remark); remark != "" { // anything but a string stays as it is written
			*f = append(*f, remark)
		}
	}
	return nil
}
