// Copilot's `apply_patch` takes a bare string, which only the responses API can carry.
import { copilot } from "../../src/agents/copilot";
import { testPatching } from "../patching";

const env = { COPILOT_MODEL: "gpt-5.4", COPILOT_PROVIDER_WIRE_API: "responses" };

testPatching(copilot, env, (patch) => patch);
