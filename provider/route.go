package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A Policy picks the provider for a request, without calling a model. Call one directly to explain its choice.
type Policy func(ctx context.Context, request *Request) (Choice, error)

// A Choice is a provider, and why it was picked.
type Choice struct {
	Provider Provider
	Reason   string
}

// Route sends each request to the provider that the policy picks.
func Route(policy Policy) Provider { return route{policy} }

type route struct{ policy Policy }

func (r route) Describe(ctx context.Context, request *Request) Model {
	choice, err := r.policy(ctx, request)
	if err != nil {
		return Model{}
	}
	return Describe(ctx, choice.Provider, request)
}

func (r route) Generate(ctx context.Context, request *Request) (*Response, error) {
	choice, err := r.policy(ctx, request)
	if err != nil {
		return nil, err
	}
	return choice.Provider.Generate(ctx, request)
}

// ByDifficulty picks large if the user's current request looks hard, by its length, the code in it and its words in
// English or Spanish, and small otherwise. The model so stays the same until the user's next request.
func ByDifficulty(small, large Provider) Policy {
	return func(_ context.Context, request *Request) (Choice, error) {
		if signs := signsOfDifficulty(currentRequest(request)); len(signs) > 0 {
			return Choice{large, "the request " + strings.Join(signs, " and ")}, nil
		}
		return Choice{small, "the request is short, and has no code and no word that suggests a hard task"}, nil
	}
}

func currentRequest(request *Request) string {
	if request != nil {
		for _, message := range slices.Backward(request.Messages) {
			if message.IsRequest() {
				return message.Text()
			}
		}
	}
	return ""
}

// Free picks the first candidate whose price is known to be zero, and fails if there is none.
// The price function gives what any fixed amount of input and output costs on a model.
func Free(price func(Model) (amount Money, known bool), candidates ...Provider) Policy {
	candidates = slices.Clone(candidates)
	return func(ctx context.Context, request *Request) (Choice, error) {
		for _, candidate := range candidates {
			model := Describe(ctx, candidate, request)
			if amount, known := price(model); known && amount == 0 {
				return Choice{candidate, fmt.Sprintf("%s costs nothing", model)}, nil
			}
		}
		return Choice{}, &Error{Fault: ErrRequest, Message: "no configured provider has a model that is known to be free; add one, or name a model"}
	}
}
