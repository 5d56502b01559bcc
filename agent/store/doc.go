// Package store saves sessions, so that a conversation can go on after its process has ended.
//
//	sessions := store.Files("sessions")
//	a, err := architect.New(model, architect.WithStore(sessions))
//
// The agent now saves the session as it runs. To continue it later, load it and run it again:
//
//	session, err := sessions.Load(ctx, id)
//	if err != nil {
//		return err
//	}
//	session.Say("now add a test")
//	err = a.Run(ctx, session)
//
// [Files] keeps sessions in a folder, and package postgres keeps them in a database. To keep them somewhere else,
// implement [Store] and check it with package storetest.
package store
