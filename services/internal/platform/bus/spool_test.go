package bus

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/crossfit-bench/crossfit/contracts"
)

func embeddedIn(t *testing.T, dir string) (b *Bus, stop func()) {
	conn, stop, err := Embed(dir)
	require.NoError(t, err)
	b, err = Open(t.Context(), conn, 1)
	require.NoError(t, err)
	return b, stop
}

func objectNames(t *testing.T, b *Bus) (names []string) {
	objects, err := b.Objects(t.Context())
	require.NoError(t, err)
	for _, object := range objects {
		names = append(names, object.Name)
	}
	return names
}

func TestAnImportedFileOutlivesItsProcessOnlyWhileItIsNeeded(t *testing.T) {
	const needed, unneeded, fresh = ImportObjects + "needed", ImportObjects + "unneeded", ImportObjects + "fresh"
	dir := t.TempDir()
	b, stop := embeddedIn(t, dir)
	content, err := io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), (chunksInFlight+1)*chunkBytes+1))
	require.NoError(t, err)
	require.NoError(t, b.PutObject(t.Context(), needed, bytes.NewReader(content)))
	require.NoError(t, b.PutObject(t.Context(), unneeded, strings.NewReader("left")))
	require.FileExists(t, filepath.Join(dir, "spool", "needed"))
	stop()

	b, stop = embeddedIn(t, dir)
	defer stop()
	require.NoError(t, b.PutObject(t.Context(), fresh, strings.NewReader("its run is yet to be created")))
	// A file system's clock may be coarse, or another machine's.
	require.NoError(t, os.Chtimes(filepath.Join(dir, "spool", "fresh"), time.Time{}, time.Now().Add(-time.Hour)))
	require.NoError(t, os.Chtimes(filepath.Join(dir, "spool", "unneeded"), time.Time{}, time.Now().Add(time.Hour)))
	require.NoError(t, b.RemoveAbandoned(t.Context(), func(name string) bool { return name != needed }))

	require.ElementsMatch(t, []string{needed, fresh}, objectNames(t, b))
	read, err := b.ReadObject(t.Context(), needed)
	require.NoError(t, err)
	require.True(t, bytes.Equal(content, read))
	_, err = b.OpenObject(t.Context(), unneeded)
	require.True(t, contracts.HasCode(err, contracts.NotFound), err)
}

func TestAnImportedFileThatCannotBeStoredWholeLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	b, stop := embeddedIn(t, dir)
	defer stop()

	err := b.PutObject(t.Context(), ImportObjects+"cut", io.MultiReader(bytes.NewReader(make([]byte, 2*chunkBytes)), iotest.ErrReader(io.ErrClosedPipe)))
	require.Equal(t, io.ErrClosedPipe, err)
	require.Empty(t, objectNames(t, b))

	if _, err := os.Stat("/dev/full"); err == nil {
		require.NoError(t, os.Symlink("/dev/full", filepath.Join(dir, "spool", "full")))
		err = b.PutObject(t.Context(), ImportObjects+"full", strings.NewReader("content"))
		require.ErrorContains(t, err, "no space left")
		require.True(t, contracts.HasCode(err, contracts.Unavailable))
		require.Empty(t, objectNames(t, b))
	}
}

func TestAnImportedFileInTheObjectStoreOfFormat1IsReadAndDeleted(t *testing.T) {
	const name = ImportObjects + "waiting"
	b, stop := embeddedIn(t, t.TempDir())
	defer stop()
	_, err := b.objects.PutString(t.Context(), name, "content")
	require.NoError(t, err)

	read, err := b.ReadObject(t.Context(), name)
	require.NoError(t, err)
	require.Equal(t, "content", string(read))
	require.NoError(t, b.DeleteObject(t.Context(), name))
	require.Empty(t, objectNames(t, b))
}
