"""Sets a task up as Ansible's executor would, through that executor's private methods."""

from __future__ import annotations

import contextlib
import inspect
import sys
from collections.abc import Iterator
from typing import Any

from ansible.executor.task_executor import TaskExecutor
from ansible.plugins import loader as plugins

from churten_helper import core, persistent

# Before 2.16, the executor starts a persistent connection before it chooses the action, and passes that the connection.
ACTION_TAKES_CONNECTION = "connection" in inspect.signature(TaskExecutor._get_action_handler).parameters


def executor_templar(variables: Any) -> Any:
    return core.templar(variables)._engine if core.HAS_TAGS else core.templar(variables)


class Step:
    """A task with the connection and the action plugin that Ansible would give it."""

    # The connection of a loop's previous item, which the next one may use again.
    last: Any = None

    def __init__(self, task: Any, play_context: Any, variables: Any, host: str) -> None:
        self.task, self.variables, self.host = task, variables, host
        self.templar = executor_templar(variables)
        self.executor = TaskExecutor.__new__(TaskExecutor)
        own = {"_task": task, "_loader": core.loader, "_shared_loader_obj": plugins, "_connection": None, "_new_stdin": None}
        vars(self.executor).update(own, _play_context=play_context)
        self.context: Any = None

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(ImportError, AttributeError):
                from ansible._internal import _task

                fields = {"task": self.task, "task_vars": self.variables, "host_name": self.host}
                create = getattr(_task.TaskContext, "create", lambda task, **_: _task.TaskContext(task))
                self.context = stack.enter_context(create(**fields)) or _task.TaskContext.current()
                self.context.pending_changes = _task.PendingChanges()
            yield

    def connect(self, name: str, variables: Any) -> Any:
        """`variables` are those of the host on which the task acts."""
        executor, own = self.executor, executor_templar(variables)
        play_context = executor._play_context.set_task_and_variable_override(self.task, self.variables, self.templar)
        play_context.post_validate(templar=self.templar)
        play_context.remote_addr = play_context.remote_addr or self.host
        executor._play_context = play_context
        last = Step.last
        is_same = getattr(last, "connected", False) and last._play_context.remote_addr == play_context.remote_addr
        if is_same and last.matches_name([name]) and not hasattr(last, "is_ours"):
            executor._connection, last._play_context = last, play_context
            executor._set_become_plugin(variables, own, last)
        else:
            Step.disconnect()
            Step.last = executor._connection = executor._get_connection(variables, own, name)
        executor._set_connection_options(variables, own)
        return executor._connection

    def share_connection_options(self, variables: Any) -> None:
        """Actions read the connection's options from the variables. A network device's modules run on the controller."""
        connection = self.executor._connection
        connection.update_vars(self.variables)
        connection._play_context = self.executor._play_context.set_task_and_variable_override(self.task, self.variables, self.templar)
        runs_modules_here = getattr(connection, "_remote_is_local", False)
        if runs_modules_here and "ansible_network_os" in variables and "ansible_python_interpreter" not in variables:
            variables["ansible_python_interpreter"] = sys.executable

    def reset_connection(self) -> None:
        if persistent.is_persistent(self.executor._connection):
            persistent.reset(self.executor._play_context)
        else:
            self.executor._connection.reset()

    @staticmethod
    def disconnect() -> None:
        with contextlib.suppress(Exception):
            Step.last.close()

    def action(self) -> Any:
        """This also starts a persistent connection, if the task needs one."""
        executor = self.executor
        if not ACTION_TAKES_CONNECTION:
            return executor._get_action_handler(templar=self.templar)
        connection = executor._connection
        if persistent.is_persistent(connection):
            executor._play_context.timeout = connection.get_option("persistent_command_timeout")
            connection._socket_path = persistent.start(executor._play_context, connection.get_options(), self.task._uuid)
        return executor._get_action_handler(connection=connection, templar=self.templar)

    def registered(self) -> dict[str, Any]:
        """The variables that the action has given its host, by layer."""
        changes = getattr(self.context, "pending_changes", None)
        return {layer.name: found for layer, found in changes.register_host_variables.items()} if changes else {}
