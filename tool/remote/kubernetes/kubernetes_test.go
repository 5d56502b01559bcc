//go:build linux

package kubernetes_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"
	core "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/remote"
	"github.com/architect-sdk/architect/tool/remote/kubernetes"
	"github.com/architect-sdk/architect/tool/remote/remotetest"
	"github.com/architect-sdk/architect/tool/shell"
)

func kubectl(t *testing.T, args ...string) string {
	output, err := exec.Command("kubectl", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl %v: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// cluster makes a namespace that takes only restricted pods, and an account with just the rights that the package asks for.
func cluster(t *testing.T, options ...kubernetes.Option) (machines remote.Machines, namespace string) {
	if os.Getenv("ARCHITECT_TEST_NODE") == "" {
		t.Skip("run this under .ci/cluster")
	}
	t.Parallel()
	namespace = "test-" + strings.ToLower(rand.Text()[:8])
	kubectl(t, "create", "namespace", namespace)
	kubectl(t, "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	kubectl(t, "-n", namespace, "create", "serviceaccount", "service")
	for resource, verbs := range map[string]string{"pods": "create,get,list,delete", "pods/exec": "create,get", "networkpolicies": "get,create"} {
		role := strings.ReplaceAll(resource, "/", "-")
		kubectl(t, "-n", namespace, "create", "role", role, "--resource="+resource, "--verb="+verbs)
		kubectl(t, "-n", namespace, "create", "rolebinding", role, "--role="+role, "--serviceaccount="+namespace+":service")
	}
	admin, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	is.New(t).NoErr(err)
	config := rest.AnonymousClientConfig(admin)
	config.BearerToken = kubectl(t, "-n", namespace, "create", "token", "service")
	onTheNode := func(pod *core.Pod) { pod.Spec.Containers[0].ImagePullPolicy = core.PullNever }
	machines, err = kubernetes.New(config, namespace, append(options, onTheNode)...)
	is.New(t).NoErr(err)
	return machines, namespace
}

func small(image string) remote.Spec {
	return remote.Spec{Image: image, MemoryMB: 256, CPUs: 0.5, Processes: 200, Lifetime: 5 * time.Minute}
}

func TestPodsConform(t *testing.T) {
	machines, namespace := cluster(t)
	remotetest.Conform(t, machines, os.Getenv("ARCHITECT_TEST_IMAGE"))
	policy := kubectl(t, "-n", namespace, "get", "networkpolicy", "-o", "jsonpath={.items[*].spec}")
	is.New(t).Equal(policy, `{"podSelector":{"matchLabels":{"architect-machine":"true"}},"policyTypes":["Ingress","Egress"]}`)
}

func TestATaskOutlivesItsPodAndEndsAsABranch(t *testing.T) {
	is := is.New(t)
	machines, namespace := cluster(t)
	p := filetest.Repository(t, filetest.Files{"a": "1\n"})
	project := &remote.Project{Machines: machines, Spec: small(os.Getenv("ARCHITECT_TEST_GIT_IMAGE")), Repository: p.Dir(), HostBinary: os.Getenv("ARCHITECT_TEST_HOST")}
	box, err := sandbox.ForRemote(sandbox.Config{})
	is.NoErr(err)
	commands, err := shell.New(shell.Config{Runner: box})
	is.NoErr(err)
	afterAnEviction := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		kubectl(t, "-n", namespace, "delete", "pods", "--all")
		return pt.Call("run_command", `{"command": "echo 3 >> a; git commit -qam three"}`)(ctx, request)
	}
	model := pt.New(pt.Call("run_command", `{"command": "echo 2 >> a; git commit -qam two"}`), afterAnEviction, pt.Say("Done."))
	a, err := architect.New(model, architect.WithWorkspacePerRun(), architect.WithAutonomy(commands))
	is.NoErr(err)

	s, err := architect.Ask(t.Context(), project.Wrap(a), "Count on")
	is.NoErr(err)
	is.Equal(s.Outcome().Status, agent.Succeeded)
	is.Equal(kubectl(t, "-n", namespace, "get", "pods", "-o", "name"), "")
	is.NoErr(project.Push(t.Context(), s, "counted"))
	is.Equal(p.Git("", "log", "--format=%s", "counted")+p.Git("", "show", "counted:a"), "three\ntwo\nstart\n1\n2\n3\n")
}

func TestAnAddressLeadsIntoAPodThroughKubectl(t *testing.T) {
	is := is.New(t)
	machines, namespace := cluster(t)
	_, err := machines.Make(t.Context(), "box", small(os.Getenv("ARCHITECT_TEST_IMAGE")))
	is.NoErr(err)
	kubectl(t, "-n", namespace, "exec", "box", "--", "sh", "-c", "mkdir /tmp/shop; echo there > /tmp/shop/a")
	dial, err := remote.At("k8s://"+namespace+"/box/tmp/shop", os.Getenv("ARCHITECT_TEST_HOST"))
	is.NoErr(err)
	ws, err := remote.Open(t.Context(), dial)
	is.NoErr(err)
	content, err := ws.ReadFile(t.Context(), "a")
	is.NoErr(errors.Join(err, ws.Close()))
	is.Equal(string(content), "there\n")
}

// The test cluster takes a network policy and does not enforce it, as many do. It has no service addresses either,
// so the pod is told where the API really is.
func TestAPodThatCanReachTheNetworkIsRefused(t *testing.T) {
	is := is.New(t)
	machines, namespace := cluster(t, func(pod *core.Pod) {
		pod.Spec.Containers[0].Env = []core.EnvVar{
			{Name: "KUBERNETES_SERVICE_HOST", Value: os.Getenv("ARCHITECT_TEST_NODE")}, {Name: "KUBERNETES_SERVICE_PORT", Value: "6443"},
		}
	})
	_, err := machines.Make(t.Context(), "open", small(os.Getenv("ARCHITECT_TEST_IMAGE")))
	is.True(err != nil && strings.Contains(err.Error(), "does not enforce network policies"))
	is.Equal(kubectl(t, "-n", namespace, "get", "pods", "-o", "name"), "")
}

func TestAMissingImageIsNamedAndAStrangersPodIsLeftAlone(t *testing.T) {
	is := is.New(t)
	machines, namespace := cluster(t)
	_, err := machines.Make(t.Context(), "lost", small("localhost/absent"))
	is.True(err != nil && strings.Contains(err.Error(), "localhost/absent"))

	_, err = machines.Make(t.Context(), "theirs", small(os.Getenv("ARCHITECT_TEST_IMAGE")))
	is.NoErr(err)
	kubectl(t, "-n", namespace, "label", "pod", "theirs", "architect-machine-")
	_, err = machines.Find(t.Context(), "theirs")
	is.True(errors.Is(err, remote.ErrNoMachine))
	is.True(machines.Delete(t.Context(), "theirs") != nil)
	is.Equal(kubectl(t, "-n", namespace, "get", "pods", "-o", "name"), "pod/theirs")
}
