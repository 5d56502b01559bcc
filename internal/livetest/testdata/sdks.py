"""Makes one call through a vendor's own SDK: sdks.py CLOUD BASE_URL MODEL.

With "verify" for CLOUD, it prints the signature that botocore gives to the request on stdin.
"""

import json
import os
import sys

cloud, base, model = sys.argv[1:]
SYSTEM, PROMPT = "Be brief.", "Hi."
SCHEMA = {"type": "object", "properties": {}}


def claude(client):
    # This model thinks unasked, and hides the text of that unless it is asked.
    thinking = {"thinking": {"type": "adaptive", "display": "summarized"}} if "sonnet-5" in model else {}
    client.messages.create(
        model=model, max_tokens=100, stream=True, system=[{"type": "text", "text": SYSTEM}],
        messages=[{"role": "user", "content": [{"type": "text", "text": PROMPT}]}],
        tools=[{"name": "read", "description": "Read.", "input_schema": SCHEMA}], tool_choice={"type": "any"}, **thinking)


def google_credentials():
    from google.oauth2.credentials import Credentials
    return Credentials(os.environ["GOOGLE_OAUTH_ACCESS_TOKEN"])


if cloud == "azure":
    import openai
    openai.AzureOpenAI(base_url=base + "/openai/v1", api_version="v1", max_retries=0).responses.create(
        model=model, max_output_tokens=100, stream=True, store=False, tool_choice="required",
        input=[{"role": "system", "content": SYSTEM}, {"role": "user", "content": [{"type": "input_text", "text": PROMPT}]}],
        tools=[{"type": "function", "name": "read", "description": "Read.", "parameters": SCHEMA, "strict": False}])
elif cloud == "bedrock":
    import anthropic
    signing = {} if os.environ.get("AWS_BEARER_TOKEN_BEDROCK") else {
        "aws_access_key": os.environ["AWS_ACCESS_KEY_ID"], "aws_secret_key": os.environ["AWS_SECRET_ACCESS_KEY"],
        "aws_session_token": os.environ["AWS_SESSION_TOKEN"]}
    claude(anthropic.AnthropicBedrockMantle(base_url=base + "/anthropic", max_retries=0, **signing))
elif cloud == "vertex" and model.startswith("claude"):
    import anthropic
    claude(anthropic.AnthropicVertex(
        base_url=base + "/v1", region=os.environ["GOOGLE_CLOUD_LOCATION"], project_id=os.environ["GOOGLE_CLOUD_PROJECT"],
        credentials=google_credentials(), max_retries=0))
elif cloud == "vertex":
    from google import genai
    client = genai.Client(
        vertexai=True, project=os.environ["GOOGLE_CLOUD_PROJECT"], location=os.environ["GOOGLE_CLOUD_LOCATION"],
        credentials=google_credentials(), http_options={"base_url": base})
    list(client.models.generate_content_stream(model=model, contents=PROMPT, config={
        "system_instruction": SYSTEM, "max_output_tokens": 100, "tool_config": {"function_calling_config": {"mode": "ANY"}},
        "tools": [{"function_declarations": [{"name": "read", "description": "Read.", "parameters_json_schema": SCHEMA}]}]}))
elif cloud == "verify":
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials
    sent = json.load(sys.stdin)
    request = AWSRequest("POST", base + sent["URI"], headers=sent["Signed"], data=sent["Body"].encode())
    request.context["timestamp"] = sent["Signed"]["x-amz-date"]
    identity = Credentials(*(os.environ["AWS_" + name] for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN")))
    signer = SigV4Auth(identity, "bedrock-mantle", os.environ["AWS_REGION"])
    print(signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request))
