// Package kubernetes makes the machines of package remote as pods. It is a module of its own, as client-go is large.
//
//	config, err := rest.InClusterConfig()
//	pods, err := kubernetes.New(config, "agents")
//	project := &remote.Project{Machines: pods, Spec: remote.Spec{Image: "golang:1.26"}, Repository: url}
//
// In that namespace, the service's account needs to create, get, list and delete pods, to create and get pods/exec,
// and to get and create network policies. The pods meet the restricted Pod Security Standard.
//
// A network policy allows the pods nothing. A pod that can still reach the cluster's API is refused, which is tried
// with the image's bash or nc. Kubernetes cannot limit one pod's processes, so set the kubelet's podPidsLimit.
package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	networkclient "k8s.io/client-go/kubernetes/typed/networking/v1"
	"k8s.io/client-go/rest"

	"github.com/architect-sdk/architect/tool/remote"
)

// An Option changes each pod before it is made, as to set a runtime class, a node selector or a pull secret.
type Option func(*core.Pod)

type pods struct {
	config    *rest.Config
	namespace string
	core      *coreclient.CoreV1Client
	policies  networkclient.NetworkPolicyInterface
	options   []Option
}

// New returns machines that are pods in a namespace. Kubernetes has no limit on the processes of one pod, so that of
// the spec does not hold: set the kubelet's podPidsLimit.
func New(config *rest.Config, namespace string, options ...Option) (remote.Machines, error) {
	if config == nil || namespace == "" {
		return nil, errors.New("kubernetes.New needs a config and a namespace")
	}
	coreClient, coreErr := coreclient.NewForConfig(config)
	networkClient, networkErr := networkclient.NewForConfig(config)
	if err := errors.Join(coreErr, networkErr); err != nil {
		return nil, err
	}
	return &pods{config: config, namespace: namespace, core: coreClient, policies: networkClient.NetworkPolicies(namespace), options: options}, nil
}

// pollEvery is how often a pod is looked at while it starts or ends.
const pollEvery = 200 * time.Millisecond

func (p *pods) Make(ctx context.Context, name string, spec remote.Spec) (remote.Shell, error) {
	if err := p.cutOffNetwork(ctx); err != nil {
		return nil, err
	}
	p.sweep(ctx)
	pod := podFor(name, spec)
	for _, option := range p.options {
		option(pod)
	}
	_, err := p.core.Pods(p.namespace).Create(ctx, pod, meta.CreateOptions{})
	if apierrors.IsAlreadyExists(err) && p.Delete(ctx, name) == nil { // it is not running, or it would have been found
		_, err = p.core.Pods(p.namespace).Create(ctx, pod, meta.CreateOptions{})
	}
	if err != nil {
		return nil, err
	}
	if err = p.awaitRunning(ctx, name); err == nil {
		err = p.awaitIsolation(ctx, name)
	}
	if err != nil {
		cleanUp, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		return nil, errors.Join(fmt.Errorf("pod %s: %w", name, err), p.Delete(cleanUp, name))
	}
	return p.shell(name), nil
}

// sweep deletes the pods whose lifetime has ended. They hold nothing but their record.
func (p *pods) sweep(ctx context.Context) {
	ended, err := p.core.Pods(p.namespace).List(ctx, meta.ListOptions{
		LabelSelector: label, FieldSelector: "status.phase!=Pending,status.phase!=Running,status.phase!=Unknown",
	})
	for i := 0; err == nil && i < len(ended.Items); i++ { // what is left goes the next time
		pod := &ended.Items[i]
		_ = p.core.Pods(p.namespace).Delete(ctx, pod.Name, *meta.NewPreconditionDeleteOptions(string(pod.UID)))
	}
}

// hopeless are the reasons for which a container waits, and that waiting does not mend.
var hopeless = []string{"ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError", "CreateContainerError", "RunContainerError"}

func (p *pods) awaitRunning(ctx context.Context, name string) error {
	const longest = 10 * time.Minute // a node may have to start, and pull the image
	why := "it has not started"
	err := wait.PollUntilContextTimeout(ctx, pollEvery, longest, true, func(ctx context.Context) (bool, error) {
		pod, err := p.core.Pods(p.namespace).Get(ctx, name, meta.GetOptions{})
		if err != nil {
			return false, err
		}
		for _, condition := range pod.Status.Conditions {
			if condition.Type == core.PodScheduled && condition.Message != "" {
				why = condition.Message
			}
		}
		for _, status := range pod.Status.ContainerStatuses {
			if waiting := status.State.Waiting; waiting != nil && slices.Contains(hopeless, waiting.Reason) {
				return false, fmt.Errorf("%s: %s", waiting.Reason, waiting.Message)
			}
			if ended := status.State.Terminated; ended != nil {
				return false, fmt.Errorf("it ended at once (%s), and its image may lack sh: %s", ended.Reason, ended.Message)
			}
		}
		if pod.Status.Phase == core.PodFailed {
			return false, fmt.Errorf("%s: %s", pod.Status.Reason, pod.Status.Message)
		}
		return pod.Status.Phase == core.PodRunning, nil
	})
	if wait.Interrupted(err) {
		return fmt.Errorf("%s: %w", why, err)
	}
	return err
}

// reachesAPI prints a word if the pod can connect to the cluster's API, with whichever program the image has for that.
const reachesAPI = `h=$KUBERNETES_SERVICE_HOST p=$KUBERNETES_SERVICE_PORT; [ -n "$h" ] || exit 0
if command -v bash >/dev/null; then timeout 1 bash -c ': <"/dev/tcp/$0/$1"' "$h" "$p"; else nc -w 1 "$h" "$p" </dev/null; fi >/dev/null 2>&1 && echo open; true`

// awaitIsolation makes sure that the network policy is in force. Many clusters take one, and do not enforce it.
func (p *pods) awaitIsolation(ctx context.Context, name string) error {
	const longest = 10 * time.Second
	isOpen := false
	err := wait.PollUntilContextTimeout(ctx, time.Second, longest, true, func(ctx context.Context) (bool, error) {
		stream, err := p.shell(name)(ctx, reachesAPI)
		if err != nil {
			return false, err
		}
		defer stream.Close()
		defer context.AfterFunc(ctx, func() { stream.Close() })()
		printed, err := io.ReadAll(io.LimitReader(stream, 100))
		if err == nil {
			isOpen = len(printed) > 0
		}
		return !isOpen, err
	})
	if isOpen {
		return errors.New("it can reach the network: the cluster does not enforce network policies, or another policy lets these pods out")
	}
	return err
}

func (p *pods) Find(ctx context.Context, name string) (remote.Shell, error) {
	pod, err := p.core.Pods(p.namespace).Get(ctx, name, meta.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, remote.ErrNoMachine
	case err != nil:
		return nil, err
	case pod.Labels[label] == "", pod.Status.Phase != core.PodRunning, pod.DeletionTimestamp != nil:
		return nil, remote.ErrNoMachine
	}
	return p.shell(name), p.awaitIsolation(ctx, name) // whoever made it may have died before checking that
}

func (p *pods) Delete(ctx context.Context, name string) error {
	all := p.core.Pods(p.namespace)
	return wait.PollUntilContextTimeout(ctx, pollEvery, time.Minute, true, func(ctx context.Context) (bool, error) {
		pod, err := all.Get(ctx, name, meta.GetOptions{})
		switch {
		case err != nil:
		case pod.Labels[label] == "":
			return false, fmt.Errorf("the pod %s is not one of architect's machines", name)
		case pod.DeletionTimestamp == nil:
			err = all.Delete(ctx, name, *meta.NewPreconditionDeleteOptions(string(pod.UID)))
		}
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		return false, err
	})
}
