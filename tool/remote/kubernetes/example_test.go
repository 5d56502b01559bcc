package kubernetes_test

import (
	"log"

	core "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/architect-sdk/architect/tool/remote"
	"github.com/architect-sdk/architect/tool/remote/kubernetes"
)

func Example() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	underGVisor := func(pod *core.Pod) { pod.Spec.RuntimeClassName = new("gvisor") }
	pods, err := kubernetes.New(config, "agents", underGVisor)
	if err != nil {
		log.Fatal(err)
	}
	project := &remote.Project{Machines: pods, Spec: remote.Spec{Image: "golang:1.26"}, Repository: "https://example.com/shop.git"}
	_ = project // its Wrap runs an agent in a pod for each session
}
