package message

import (
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
)

// maxListedItems keeps the button within a scroll or two of the top.
const maxListedItems = 5

// listing is the part of a cart that has names, as an email shows it.
type listing struct {
	Gallery    [][]listedItem // large pictures, one or two to a row
	Rows       []listedItem
	Thumbnails bool // some of the Rows have a picture
	Others     int  // the quantity that is not listed
	Total      string
}

type listedItem struct {
	Name, ImageURL, Total string
	Quantity              int
}

func (i listedItem) pictured() bool { return i.ImageURL != "" }

func (r rendering) listing() listing {
	l := listing{Total: FormatMoney(r.Cart.Total, r.language)}
	for _, item := range r.items {
		if item.Name == "" || len(l.Rows) == maxListedItems {
			l.Others += item.Quantity
			continue
		}
		l.Rows = append(l.Rows, listedItem{
			Name: item.Name, ImageURL: imageURL(r.Products[item.Product].ImageURL),
			Total: FormatMoney(item.Total, r.language), Quantity: item.Quantity,
		})
	}
	if r.Wording.Layout == policy.LargePictures {
		l.Gallery = galleryOf(sliceutil.WithoutFunc(l.Rows, func(i listedItem) bool { return !i.pictured() }))
		l.Rows = slices.DeleteFunc(l.Rows, listedItem.pictured)
	}
	l.Thumbnails = slices.ContainsFunc(l.Rows, listedItem.pictured)
	return l
}

// galleryOf sets items out in pairs. If one would be left over, the first has a row to itself.
func galleryOf(items []listedItem) (rows [][]listedItem) {
	if len(items)%2 == 1 {
		rows, items = append(rows, items[:1]), items[1:]
	}
	return slices.AppendSeq(rows, slices.Chunk(items, 2))
}
