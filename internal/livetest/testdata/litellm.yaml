model_list:
  - model_name: small
    litellm_params: {model: hosted_vllm/small, api_base: os.environ/LIVE_UPSTREAM, api_key: none}
router_settings: {num_retries: 0, disable_cooldowns: true}
litellm_settings: {telemetry: false}
general_settings: {master_key: sk-live-test-0123456789}
