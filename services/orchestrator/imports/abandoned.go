package imports

import (
	"context"
	"strings"
	"time"

	"github.com/crossfit-bench/crossfit/services/internal/platform/bus"
)

// Uploads wait in the object store under these prefixes.
const (
	fileObjects, bundleObjects = bus.ImportObjects, "bundles/"
	removalInterval            = time.Hour
)

// RemoveAbandoned removes the uploads that a process left behind when it died.
func (s *Service) RemoveAbandoned(ctx context.Context) error {
	active, err := s.runs.Active(ctx)
	if err != nil {
		return err
	}
	needed := map[string]bool{}
	for _, run := range active {
		for _, file := range run.Upload.Files {
			needed[file.Object] = true
		}
	}
	return s.bus.RemoveAbandoned(ctx, func(name string) bool {
		return strings.HasPrefix(name, bundleObjects) || strings.HasPrefix(name, fileObjects) && !needed[name]
	})
}
