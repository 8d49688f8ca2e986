"""Every call that the official 0.9.16 client can send, and what the server does with it."""

from carla_sensor_sim.server.calls import CALLS
from reference.markdown import sentence, table

_AREAS = {
    "Session": """
        version get_episode_info get_sensor_token get_episode_settings set_episode_settings tick_cue
        apply_batch
    """,
    "Maps": """
        get_map_info get_map_data get_available_maps load_new_episode copy_opendrive_to_file
        get_required_files request_file get_navigation_mesh load_map_layer unload_map_layer
    """,
    "Scenery": """
        get_environment_objects enable_environment_objects get_all_level_BBs get_names_of_all_objects
        apply_color_texture_to_objects apply_float_color_texture_to_objects
        set_annotations_traverse_translucency cast_ray project_point
    """,
    "Weather and street lights": """
        get_weather_parameters set_weather_parameters query_lights_state update_lights_state
        update_day_night_cycle
    """,
    "Actors": """
        get_actor_definitions get_actors_by_id get_spectator get_actor_bounding_box spawn_actor
        spawn_actor_with_parent destroy_actor get_actor_component_names get_actor_component_world_transform
        get_actor_component_relative_transform get_actor_bone_names get_actor_bone_world_transforms
        get_actor_bone_relative_transforms get_actor_socket_names get_actor_socket_world_transforms
        get_actor_socket_relative_transforms
    """,
    "Motion": """
        set_actor_transform set_actor_location set_actor_target_velocity set_actor_target_angular_velocity
        enable_actor_constant_velocity disable_actor_constant_velocity add_actor_impulse
        add_actor_impulse_at_location add_actor_force add_actor_force_at_location add_actor_angular_impulse
        add_actor_torque set_actor_simulate_physics set_actor_collisions set_actor_enable_gravity
    """,
    "Vehicles": """
        apply_control_to_vehicle apply_ackermann_control_to_vehicle get_ackermann_controller_settings
        apply_ackermann_controller_settings set_actor_autopilot get_physics_control apply_physics_control
        get_telemetry_data show_vehicle_debug_telemetry get_vehicle_light_state set_vehicle_light_state
        get_vehicle_light_states open_vehicle_door close_vehicle_door get_wheel_steer_angle
        set_wheel_steer_direction get_wheel_pitch_angle set_wheel_pitch_angle
        get_vehicle_bone_world_transforms enable_carsim use_carsim_road enable_chrono_physics
        restore_physx_physics
    """,
    "Walkers": """
        apply_control_to_walker set_actor_dead get_bones_transform set_bones_transform blend_pose
        get_pose_from_animation
    """,
    "Traffic lights": """
        set_traffic_light_state set_traffic_light_green_time set_traffic_light_yellow_time
        set_traffic_light_red_time freeze_traffic_light freeze_all_traffic_lights reset_traffic_light_group
        reset_all_traffic_lights get_group_traffic_lights get_light_boxes
    """,
    "Sensors": """
        send get_imui_gravity set_imui_gravity set_ignored_vehicles enable_sensor_for_ros
        disable_sensor_for_ros is_sensor_enabled_for_ros enable_gbuffers are_gbuffers_enabled
        get_gbuffer_token
    """,
    "Recorder": """
        start_recorder stop_recorder show_recorder_file_info show_recorder_collisions
        show_recorder_actors_blocked replay_file stop_replayer set_replayer_time_factor
        set_replayer_ignore_hero set_replayer_ignore_spectator
    """,
    "Debug drawing": """
        draw_debug_shape clear_debug_shape clear_debug_string
    """,
    "Traffic Manager": """
        is_traffic_manager_running get_traffic_manager_running add_traffic_manager_running
        destroy_traffic_manager
    """,
}
CLIENT_CALLS = {area: names.split() for area, names in _AREAS.items()}


def call_sections() -> str:
    def row(name: str) -> tuple[str, str, str]:
        return f"`{name}`", CALLS[name].support.value, sentence(CALLS[name].note)

    return "\n\n".join(
        f"## {area}\n\n{table(('Call', 'Here', 'Note'), map(row, names))}"
        for area, names in CLIENT_CALLS.items()
    )
