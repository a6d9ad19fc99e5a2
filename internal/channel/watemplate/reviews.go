package watemplate

import (
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/season"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// unsubmitted is the status of a template that the service has not been given yet.
const unsubmitted = "unsubmitted"

// Standing is how far a template has come.
type Standing struct {
	Name   string `json:"name"`
	Status string `json:"status" doc:"unsubmitted, or Meta's word: pending, approved, rejected, paused, disabled and so on."`
	Reason string `json:"reason,omitempty" doc:"Meta's, for a rejection."`

	Category providers.Category `json:"category,omitempty" doc:"Meta's, once it has the template: marketing, utility and so on."`
}

// Approved reports whether the template may be sent.
func (t Standing) Approved() bool { return t.Status == providers.TemplateApproved }

// Awaited reports whether the template is on its way through review.
func (t Standing) Awaited() bool {
	return t.Status == unsubmitted || t.Status == providers.TemplatePending
}

func (t Standing) refused() bool { return !t.Approved() && !t.Awaited() }

// Review is one text of the policy in force or of one to come, with the standing of its plain template.
type Review struct {
	Standing
	Language shop.Language `json:"language"`
	Text     string        `json:"text"`
	Kind     shop.Kind     `json:"kind" enum:"cart,unpaid_order" doc:"Whether it is a text of steps or of unpaid_steps."`
	Steps    []int         `json:"steps" doc:"Those that use it, from 1."`
	Season   string        `json:"season,omitempty" doc:"If the text is not in force: the name of the season whose start or end brings it."`

	Meanwhile string `json:"meanwhile,omitempty" doc:"Until it is approved: the step's last approved text, which goes out in its place."`

	Shapes []ShapeReview `json:"shapes,omitempty" doc:"The text's other templates. Until one is approved, a plainer one goes out."`

	// spares are the text's shapes that Awda does not submit, but sends if Meta has approved them and no better one: those
	// that the text had before it gained a picture, a copy button or a link host.
	spares []ShapeReview
}

// ShapeReview is the standing of a text's template that has more than the plain one.
type ShapeReview struct {
	Standing
	policy.Shape
}

// Recategorised reports whether Meta has put the template in another category than Awda asked for.
func (t Review) Recategorised() bool { return t.Category != "" && t.Category != categoryOf(t.own()) }

// Fullest returns the shape in which the text goes out once all is approved.
func (t Review) Fullest() policy.Shape {
	if len(t.Shapes) == 0 {
		return policy.Shape{}
	}
	return t.Shapes[0].Shape
}

func (t Review) own() policy.OwnTemplate {
	return policy.OwnTemplate{Language: t.Language, Text: t.Text}
}

// addShapes notes which shapes of the text are to be submitted, and which are only to be followed.
func (t *Review) addShapes(wanted []policy.Shape) {
	for _, shape := range wanted {
		t.Shapes = t.withShape(t.Shapes, shape)
		for _, spare := range shape.Fallbacks() {
			t.spares = t.withShape(t.spares, spare)
		}
	}
	t.spares = sliceutil.Without(t.spares, t.Shapes)
}

func (t Review) withShape(reviews []ShapeReview, shape policy.Shape) []ShapeReview {
	review := ShapeReview{Standing{Name: t.own().NameIn(shape), Status: unsubmitted}, shape}
	if shape == (policy.Shape{}) || slices.Contains(reviews, review) {
		return reviews
	}
	return append(reviews, review)
}

// template is one of a text's templates, for the code that treats them all alike.
type template struct {
	*Standing
	text  policy.OwnTemplate
	shape policy.Shape
	spare bool
}

// templatesOf lists every template of some texts. The plain ones come first, since steps wait for them.
func templatesOf(reviews []Review) []template {
	var plain, shaped []template
	for i := range reviews {
		t := &reviews[i]
		plain = append(plain, template{Standing: &t.Standing, text: t.own()})
		for j := range t.Shapes {
			shaped = append(shaped, template{&t.Shapes[j].Standing, t.own(), t.Shapes[j].Shape, false})
		}
		for j := range t.spares {
			shaped = append(shaped, template{&t.spares[j].Standing, t.own(), t.spares[j].Shape, true})
		}
	}
	return append(plain, shaped...)
}

// Reviews is how a store's templates stand.
type Reviews struct {
	Templates []Review `json:"templates" nullable:"false"`
	Failure   string   `json:"failure,omitempty" doc:"Why the last check of them failed."`

	failureSentences []shop.Sentence

	// standIns are the templates that go out in place of some of those. They are followed too, since Meta may pause one.
	// Once its successor is approved, a stand-in is forgotten, and so never comes back.
	standIns []Review
}

// WhyFailed returns Failure with its sentences.
func (r Reviews) WhyFailed() shop.Explanation {
	return shop.Explanation{English: r.Failure, Sentences: r.failureSentences}
}

// list adds the templates that a version needs, and those that stand in for them.
func (r *Reviews) list(version *policy.Version, store shop.Store) {
	approvals := policy.Approvals{Approved: store.Templates, Earlier: version.Earlier}
	r.Templates = []Review{}
	for step, own := range version.Document.OwnTemplates() {
		review := addOnce(&r.Templates, own.OwnTemplate, step)
		review.addShapes(own.Shapes(store.LinkURL))
		if standIn, ok := approvals.Sendable(own); ok && standIn != own.OwnTemplate {
			review.Meanwhile = standIn.Text
			earlier := addOnce(&r.standIns, standIn, step)
			earlier.Status = providers.TemplateApproved
			earlier.addShapes(own.Shapes(store.LinkURL))
		}
	}
}

// listSeasons adds the templates that the seasons' next starts and ends need, so that those are approved by then.
func (r *Reviews) listSeasons(seasons []season.Season, store shop.Store) {
	for _, s := range seasons {
		_, coming := s.Next()
		for step, own := range coming.OwnTemplates() {
			// A text that is listed already keeps the steps of the policy that it was listed for.
			i := slices.IndexFunc(r.Templates, func(t Review) bool { return t.Name == own.Name() })
			if i < 0 || r.Templates[i].Season == s.Name {
				review := addOnce(&r.Templates, own.OwnTemplate, step)
				review.Season = s.Name
				review.addShapes(own.Shapes(store.LinkURL))
			} else {
				r.Templates[i].addShapes(own.Shapes(store.LinkURL))
			}
		}
	}
}

// addOnce notes that a step uses a template, and returns that template's entry.
func addOnce(reviews *[]Review, t policy.OwnTemplate, step int) *Review {
	name := t.Name()
	i := slices.IndexFunc(*reviews, func(r Review) bool { return r.Name == name })
	if i < 0 {
		i = len(*reviews)
		*reviews = append(*reviews, Review{
			Standing: Standing{Name: name, Status: unsubmitted}, Language: t.Language, Text: t.Text, Kind: t.Kind(),
		})
	}
	review := &(*reviews)[i]
	if !slices.Contains(review.Steps, step) {
		review.Steps = append(review.Steps, step)
	}
	return review
}
