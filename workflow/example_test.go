package workflow_test

import (
	"fmt"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/workflow"
)

// When a provider's answer is lost, Awda cannot know whether the message went out. It never guesses: the cart goes to
// review. An operator may decide many such carts at once, except to send their messages again.
func ExampleBulkActions() {
	fmt.Println(workflow.Actions())
	fmt.Println(workflow.BulkActions(policy.UnknownOutcome))
	fmt.Println(workflow.BulkActions(policy.Flood))
	// Output:
	// [mark_sent send_again resume stop]
	// [mark_sent resume stop]
	// [resume stop]
}
