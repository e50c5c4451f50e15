"""A blueprint as a team would run it, with every `uses` inlined."""

from functools import cached_property

from msgspec import Struct

from ..globs import IsFolder
from ..plan import Json, Role
from ..templates import is_template
from ..values import strings
from .outline import Outline
from .spec import Spec, SpecValue
from .stage_graph import StageGraph
from .team import TeamResolver


class Frame(Struct, frozen=True, kw_only=True):
    """One appearance of a blueprint: the whole flow, or one `uses` of it."""

    outline: Outline
    id: str = ""
    """The full id of its `uses` stage. It is empty for the outermost blueprint."""
    within: str = ""
    """The id of the frame that holds this one."""
    stage: SpecValue | None = None
    needs: tuple[str, ...] = ()
    back_to: tuple[str, ...] = ()
    """Like `needs`, this passes from the `uses` stage to the inner stages that have none of their own."""
    order_unknown: bool = False

    @property
    def prefix(self) -> str:
        return f"{self.id}." if self.id else ""

    @property
    def defaults(self) -> Json:
        """The default values of the blueprint's inputs."""
        inputs = self.outline.spec["inputs"]
        return {schema.key: schema.value["default"] for schema in inputs if "default" in schema.value}

    @property
    def fixed_inputs(self) -> Json:
        """The inputs whose values are known before the run."""
        if self.stage is None:
            return {}
        given = self.defaults | {entry.key: entry.value for entry in self.stage["with"]}
        return {name: value for name, value in given.items() if not _has_template(value)}

    def start_of(self, target: SpecValue) -> tuple[str, ...]:
        """Returns the full ids of the stages at which a `back_to` of this frame starts again."""
        if not target:
            return ()
        return tuple(self.outline.first_stages(target.value, self.prefix))


class FlowStage(Struct, frozen=True, kw_only=True):
    """A stage of the inlined flow."""

    id: str
    frame: Frame
    stage: SpecValue
    role: Role | None
    needs: tuple[str, ...]
    back_to: tuple[str, ...]
    order_unknown: bool
    """See `StageGraph`."""

    @property
    def writes(self) -> bool:
        stage = self.stage
        if stage["role"] and stage["run"]:
            return False  # This is a mistake that is reported elsewhere.
        if stage["checkout"].value is False or stage["owns"].value == []:
            return False
        if self.role:
            return self.role.access == "write"
        return bool(stage["run"] and stage["owns"])


class Flow:
    def __init__(
        self, blueprint: Spec, resolver: TeamResolver, is_folder: IsFolder, *, teams_own: bool = True
    ) -> None:
        """`teams_own` is false for a blueprint that the team was not written for."""
        self.resolver = resolver
        self.catalog = resolver.catalog
        self.is_folder = is_folder
        self.teams_own = teams_own
        self._outlines: dict[Spec, Outline] = {}
        self.outline = Outline(blueprint, resolver.catalog, self._outlines)
        self.frames: list[Frame] = []
        self.steps: dict[str, FlowStage] = {}
        self._inline(Frame(outline=self.outline))

    def _inline(self, frame: Frame) -> None:
        self.frames.append(frame)
        outline = frame.outline
        for name, stage in outline.stages.items():
            needs: list[str] = []
            for need in outline.graph.needs[name]:
                needs += outline.last_stages(need, frame.prefix)
            shared: Json = {
                "id": frame.prefix + name,
                "stage": stage,
                "needs": tuple(needs) or frame.needs,
                "back_to": frame.start_of(stage["back_to"]) or frame.back_to,
                "order_unknown": frame.order_unknown or name in outline.graph.order_unknown,
            }
            if name in outline.used:
                self._inline(Frame(outline=outline.used[name], within=frame.id, **shared))
            else:
                role = self.resolver.role(stage["role"].value)
                self.steps[shared["id"]] = FlowStage(frame=frame, role=role, **shared)

    @property
    def stages_are_built_in(self) -> bool:
        """Whether the stages and all that they use are built-in, and so checked by the project's tests."""
        team = self.resolver.team
        if team and team["members"]:
            return False
        return self.outline.spec.built_in and not self.catalog.overrides_built_in_part()

    @property
    def outlines(self) -> list[Outline]:
        return list(self._outlines.values())

    @cached_property
    def graph(self) -> StageGraph:
        if not self.outline.used:
            return self.outline.graph
        needs = {step.id: step.needs for step in self.steps.values()}
        return StageGraph(needs, [step.id for step in self.steps.values() if step.order_unknown])

    @property
    def acceptance(self) -> list[SpecValue]:
        """The gates that the team adds."""
        return list(self.resolver.team["acceptance"]) if self.resolver.team else []

    @property
    def final_gates(self) -> list[SpecValue]:
        """The gates on the final tree, as they are listed: each is a name or an inline gate."""
        gates: list[SpecValue] = []
        for outline in self.outlines:
            gates += outline.spec["gates"]
        return gates + self.acceptance


def _has_template(value: object) -> bool:
    return any(is_template(text) for _, text in strings(value))
