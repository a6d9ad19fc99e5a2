package shop_test

import (
	"fmt"

	"github.com/awda/awda/shop"
)

// Every spelling of a phone number gives the same address, so an opt-out finds its shopper however it was typed.
func ExampleParsePhone() {
	for _, typed := range []string{"055 123 4567", "+966 (0)55-123-4567", "٠٥٥١٢٣٤٥٦٧", "055***4567"} {
		address, err := shop.ParsePhone(typed)
		if err != nil {
			fmt.Println(typed, "is refused")
			continue
		}
		fmt.Println(address, address.Masked())
	}
	// Output:
	// +966551234567 +966•••67
	// +966551234567 +966•••67
	// +966551234567 +966•••67
	// 055***4567 is refused
}
