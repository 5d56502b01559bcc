// Package storetest checks that your own session store behaves as [store.Store] requires. Call [Conform] from a test.
// Its function returns two stores on the same empty storage, as two processes would have:
//
//	storetest.Conform(t, func(t *testing.T) (store.Store, store.Store) {
//		dir := t.TempDir()
//		return store.Files(dir), store.Files(dir)
//	})
package storetest
