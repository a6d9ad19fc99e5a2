package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
)

// copyablePattern matches the codes that WhatsApp's copy button can carry.
var copyablePattern = regexp.MustCompile(`^[0-9A-Za-z]{1,15}$`)

// Copyable reports whether a coupon's code fits WhatsApp's copy button. Any other is only shown in the text.
func Copyable(code string) bool { return copyablePattern.MatchString(code) }

// Shape is what a template has besides its text. Meta reviews each shape of a text as a template of its own.
//
// The zero value is the plain shape, which every text is submitted in. It alone decides whether a step may go by
// WhatsApp, so no other shape can hold a step back.
type Shape struct {
	Picture  bool   `json:"picture" doc:"It shows the product's picture."`
	LinkURL  string `json:"link_url,omitempty" doc:"The store's own origin, if its cart button leads there."`
	CopyCode bool   `json:"copy_code" doc:"It has a button that copies the coupon's code."`
}

// Fallbacks returns the shape and each one that has only a part of what it has, the best first and the plain one last.
func (s Shape) Fallbacks() (shapes []Shape) {
	for _, picture := range []bool{s.Picture, false} {
		for _, linkURL := range []string{s.LinkURL, ""} {
			for _, copyCode := range []bool{s.CopyCode, false} {
				if shape := (Shape{picture, linkURL, copyCode}); !slices.Contains(shapes, shape) {
					shapes = append(shapes, shape)
				}
			}
		}
	}
	return shapes
}

// NameIn returns the name of the text's template in a shape. That of the plain shape is Name.
func (t OwnTemplate) NameIn(shape Shape) string {
	name := t.Name()
	if shape.Picture {
		name += "_picture"
	}
	if shape.CopyCode {
		name += "_code"
	}
	if shape.LinkURL != "" {
		digest := sha256.Sum256([]byte(shape.LinkURL))
		name += "_" + hex.EncodeToString(digest[:4])
	}
	return name
}

// BestShape returns the best of a shape's fallbacks in which the text is approved, or else the plain one.
func (t OwnTemplate) BestShape(wanted Shape, approved []string) Shape {
	for _, shape := range wanted.Fallbacks() {
		if slices.Contains(approved, t.NameIn(shape)) {
			return shape
		}
	}
	return Shape{}
}

// Shapes returns the shapes besides the plain one that a step's text is submitted in, given the store's own origin for
// links. A text with a picture is also needed without it, for the products that have none.
func (t StepTemplate) Shapes(linkURL string) []Shape {
	full := Shape{Picture: t.Picture, LinkURL: linkURL, CopyCode: t.CopyCode}
	pictureless := full
	pictureless.Picture = false
	return sliceutil.Without(slices.Compact([]Shape{full, pictureless}), []Shape{{}})
}

// MayShowPicture reports whether the message has a template with a picture that may be sent, in any of its wordings.
func (m Message) MayShowPicture(linkURL string, approved []string) bool {
	if m.PictureTemplate != (Localized{}) || m.WithCoupon.PictureTemplate != (Localized{}) {
		return m.Picture
	}
	return slices.ContainsFunc(Step{Messages: []Message{m}}.ownTemplates(), func(t StepTemplate) bool {
		return t.BestShape(Shape{Picture: m.Picture, LinkURL: linkURL, CopyCode: t.Couponed}, approved).Picture
	})
}

// checkPictureTemplate checks the merchant's own template with an image header. Each needs a plain one beside it, since
// WhatsApp refuses such a template without a picture, and a product may have none.
func (p *problems) checkPictureTemplate(at path, m Message) {
	for _, language := range languages() {
		switch name, at := m.PictureTemplate.In(language), at.field("picture_template").field(string(language)); {
		case name == "":
		case !templatePattern.MatchString(name):
			p.add(at, errTemplateName)
		case m.Template.In(language) == "" || m.Template.In(language) == name:
			p.add(at, errNoPlainTemplate)
		}
	}
}
